<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.backplane</groupId>
    <artifactId>backplane</artifactId>
    <version>1.0.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>backplane-dist</artifactId>
  <description>The archive, and the Javadoc of all exported packages</description>

  <dependencies>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-launcher</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-bom</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
    </dependency>
    <dependency>
      <groupId>org.backplane</groupId>
      <artifactId>backplane-codegen</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <version>3.12.0</version>
        <executions>
          <execution>
            <id>javadoc</id>
            <phase>package</phase>
            <goals>
              <goal>jar</goal>
            </goals>
            <configuration>
              <sourcepath>
                ${project.basedir}/../../bundles/core/api/src/main/java;
                ${project.basedir}/../../bundles/device/api/src/main/java;
                ${project.basedir}/../../bundles/collective/api/src/main/java;
                ${project.basedir}/../../bundles/nvidia/api/src/main/java;
                ${project.basedir}/../../bundles/ascend/api/src/main/java;
                ${project.basedir}/../../bundles/transfer/api/src/main/java;
                ${project.basedir}/../../bundles/module/api/src/main/java
              </sourcepath>
              <subpackages>org.backplane</subpackages>
              <!-- The first is promised to nobody, and the second is not exported. -->
              <excludePackageNames>org.backplane.runtime:org.backplane.ascend.cann</excludePackageNames>
              <doctitle>Backplane ${project.version}</doctitle>
              <windowtitle>Backplane</windowtitle>
              <doclint>none</doclint>
              <quiet>true</quiet>
              <use>false</use>
              <detectOfflineLinks>false</detectOfflineLinks>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <version>3.8.0</version>
        <executions>
          <execution>
            <id>archive</id>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <descriptors>
                <descriptor>src/assembly/archive.xml</descriptor>
              </descriptors>
              <finalName>backplane-${project.version}</finalName>
              <appendAssemblyId>false</appendAssemblyId>
              <tarLongFileMode>posix</tarLongFileMode>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
