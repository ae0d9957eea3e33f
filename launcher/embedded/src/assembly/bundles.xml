<?xml version="1.0" encoding="UTF-8"?>
<!-- The distribution's bundles, without the shell and the examples. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>bundles</id>
  <formats>
    <format>zip</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}/../main/target/backplane/bundles</directory>
      <outputDirectory/>
      <excludes>
        <exclude>*gogo*</exclude>
        <exclude>*-shell.jar</exclude>
        <exclude>backplane-example-*</exclude>
        <exclude>managed/*metatype.jar</exclude>
      </excludes>
    </fileSet>
  </fileSets>
</assembly>
