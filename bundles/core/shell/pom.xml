<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.backplane</groupId>
    <artifactId>backplane</artifactId>
    <version>1.0.0-SNAPSHOT</version>
    <relativePath>../../../pom.xml</relativePath>
  </parent>

  <artifactId>backplane-shell</artifactId>
  <description>The backend: commands, and the bridge from commands to Gogo</description>

  <dependencies>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-api</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.felix</groupId>
      <artifactId>org.apache.felix.gogo.runtime</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <!-- Embedded privately. -->
      <groupId>com.fasterxml.jackson.jr</groupId>
      <artifactId>jackson-jr-objects</artifactId>
      <version>2.22.4</version>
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
            -conditionalpackage: com.fasterxml.jackson.*
            -includeresource: \
              META-INF/licenses/jackson/=@jackson-core-2.22.4.jar!/META-INF/*LICENSE;flatten:=true,\
              META-INF/licenses/jackson/=@jackson-core-2.22.4.jar!/META-INF/*NOTICE;flatten:=true
          </bnd>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
