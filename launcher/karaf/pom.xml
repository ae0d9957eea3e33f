<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.backplane</groupId>
    <artifactId>backplane</artifactId>
    <version>1.0.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>backplane-karaf-agent</artifactId>
  <description>The Java agent with which Karaf 4.4 runs on JDK 25</description>

  <properties>
    <!-- It runs only where Karaf needs it, and uses the JDK's class-file API. -->
    <maven.compiler.release>25</maven.compiler.release>
    <!-- What bin/karaf-setup installs. -->
    <distribution.karaf>${project.basedir}/../main/target/backplane/karaf</distribution.karaf>
  </properties>

  <dependencies>
    <dependency>
      <!-- So that the KAR and the distribution's folder are built first. -->
      <groupId>org.backplane</groupId>
      <artifactId>backplane-features</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>provided</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <finalName>${project.artifactId}</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Premain-Class>org.backplane.karaf.KarafAgent</Premain-Class>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <executions>
          <execution>
            <id>distribution</id>
            <phase>package</phase>
            <goals>
              <goal>copy-resources</goal>
            </goals>
            <configuration>
              <outputDirectory>${distribution.karaf}</outputDirectory>
              <resources>
                <resource>
                  <directory>src/main/home</directory>
                </resource>
                <resource>
                  <directory>${project.build.directory}</directory>
                  <includes>
                    <include>${project.artifactId}.jar</include>
                  </includes>
                </resource>
                <resource>
                  <directory>${project.basedir}/../../features/target</directory>
                  <includes>
                    <include>backplane-features-${project.version}.kar</include>
                  </includes>
                </resource>
              </resources>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
