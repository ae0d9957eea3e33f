<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.backplane</groupId>
    <artifactId>backplane</artifactId>
    <version>1.0.0-SNAPSHOT</version>
    <relativePath>../../../pom.xml</relativePath>
  </parent>

  <artifactId>backplane-monitor</artifactId>
  <description>Health and call statistics, as commands and over JMX</description>

  <dependencies>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-api</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <!-- Embedded privately. -->
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
      <version>2.2.2</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>biz.aQute.bnd</groupId>
        <artifactId>bnd-maven-plugin</artifactId>
        <configuration>
          <bnd>
            -conditionalpackage: org.HdrHistogram*
            -includeresource: META-INF/licenses/HdrHistogram.txt=@HdrHistogram-2.2.2.jar!/META-INF/LICENSE.txt
            # HdrHistogram's log files, which are not used, would need JAXB on a Java before 8.
            Import-Package: !org.jspecify.*, !javax.xml.bind, *
          </bnd>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
