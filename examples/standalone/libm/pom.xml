<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>geometry</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>geometry-libm</artifactId>

  <dependencies>
    <dependency>
      <groupId>com.example</groupId>
      <artifactId>geometry-api</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
