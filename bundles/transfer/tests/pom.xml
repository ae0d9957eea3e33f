<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.backplane</groupId>
    <artifactId>backplane-test-parent</artifactId>
    <version>1.0.0-SNAPSHOT</version>
    <relativePath>../../../test-support/parent/pom.xml</relativePath>
  </parent>

  <artifactId>backplane-transfer-tests</artifactId>
  <description>The tests of the transfer family in a real framework</description>

  <dependencies>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-nvidia-tests</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-example-kv-cache</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
