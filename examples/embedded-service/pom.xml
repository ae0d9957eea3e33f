<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.backplane</groupId>
    <artifactId>backplane</artifactId>
    <version>1.0.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>backplane-example-embedded-service</artifactId>
  <description>An HTTP service in plain Java whose kernel is replaced under load</description>
</project>
