<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.backplane</groupId>
    <artifactId>backplane-test-parent</artifactId>
    <version>1.0.0-SNAPSHOT</version>
    <relativePath>../../../test-support/parent/pom.xml</relativePath>
  </parent>

  <artifactId>backplane-device-tests</artifactId>
  <description>The tests of the device family in a real framework</description>
</project>
