<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>geometry</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>memcpy-transfer</artifactId>

  <dependencies>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-transfer-api</artifactId>
    </dependency>
  </dependencies>
</project>
