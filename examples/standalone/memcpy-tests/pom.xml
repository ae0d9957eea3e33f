<?xml version="1.0" encoding="UTF-8"?>
<!-- The tests install the backend's packaged bundle, so they are a module of their own. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>geometry</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>memcpy-transfer-tests</artifactId>

  <properties>
    <argLine>--enable-native-access=ALL-UNNAMED</argLine>
    <bnd.skipIfEmpty>true</bnd.skipIfEmpty>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.example</groupId>
      <artifactId>memcpy-transfer</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
