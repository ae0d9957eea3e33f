<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.backplane</groupId>
    <artifactId>backplane</artifactId>
    <version>1.0.0-SNAPSHOT</version>
    <relativePath>../../../pom.xml</relativePath>
  </parent>

  <artifactId>backplane-worker</artifactId>
  <description>Runs backends and kernel modules in child processes; a part of the resolver bundle</description>

  <dependencies>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-api</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-codegen</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.backplane</groupId>
              <artifactId>backplane-codegen</artifactId>
              <version>${project.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
