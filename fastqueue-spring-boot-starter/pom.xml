<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.fastqueue</groupId>
    <artifactId>fastqueue-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>fastqueue-spring-boot-starter</artifactId>
  <description>The one dependency that a Spring Boot application needs for fastqueue.</description>

  <properties>
    <skipTests>false</skipTests>
    <invoker.skip>${skipTests}</invoker.skip>

    <!-- The profile long runs these applications, and a build without it the others. -->
    <it.long>kafka-oldest-boot/pom.xml,kotlin/pom.xml,mvc-aot/pom.xml,no-web/pom.xml,service-oldest-boot/pom.xml</it.long>
    <it.included>*/pom.xml</it.included>
    <it.excluded>shared/pom.xml,${it.long}</it.excluded>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.fastqueue</groupId>
      <artifactId>fastqueue-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.fastqueue</groupId>
      <artifactId>fastqueue-spring-boot-autoconfigure</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The oldest supported Boot, so that the application's own wins under Gradle's rules as well as Maven's. -->
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-actuator</artifactId>
      <version>${spring-boot.oldest.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- Builds and runs the applications in src/it against the packaged jars, in a repository of their own. -->
      <plugin>
        <artifactId>maven-invoker-plugin</artifactId>
        <version>3.10.1</version>
        <configuration>
          <localRepositoryPath>${project.build.directory}/it-repository</localRepositoryPath>
          <settingsFile>src/it/settings.xml</settingsFile>
          <mergeUserSettings>true</mergeUserSettings>
          <cloneProjectsTo>${project.build.directory}/it</cloneProjectsTo>
          <cloneAllFiles>true</cloneAllFiles>
          <cloneClean>true</cloneClean>
          <pomIncludes>${it.included}</pomIncludes>
          <pomExcludes>${it.excluded}</pomExcludes>
          <goals>
            <goal>verify</goal>
          </goals>
          <mavenOpts>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</mavenOpts>
          <timeoutInSeconds>600</timeoutInSeconds>
          <noTransferProgress>true</noTransferProgress>
          <streamLogsOnFailures>true</streamLogsOnFailures>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>install</goal>
              <goal>run</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>long</id>
      <properties>
        <it.included>${it.long}</it.included>
        <it.excluded>shared/pom.xml</it.excluded>
      </properties>
    </profile>
  </profiles>
</project>
