<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.fastqueue</groupId>
  <artifactId>fastqueue-parent</artifactId>
  <version>0.3.0</version>
  <packaging>pom</packaging>
  <name>fastqueue</name>
  <description>Named, bounded, in-process queues for Spring Boot.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <modules>
    <module>fastqueue-core</module>
    <module>fastqueue-spring-boot-autoconfigure</module>
    <module>fastqueue-spring-boot-starter</module>
    <module>sample-app</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2027-01-02T00:00:00Z</project.build.outputTimestamp>

    <!-- The Boot that we build with, and the oldest that we run on. -->
    <spring-boot.version>4.2.0</spring-boot.version>
    <spring-boot.oldest.version>3.5.16</spring-boot.oldest.version>
    <jctools.version>4.0.7</jctools.version>
    <archunit.version>1.5.1</archunit.version>

    <!-- Options for the tests' JVM: a module's own, and further ones from the command line. -->
    <argLine/>
    <test.jvm.args/>
    <!-- The slowest checks, which the profile long runs. -->
    <test.excluded.tags>long</test.excluded.tags>

    <errorprone.options>-Xplugin:ErrorProne -XepDisableWarningsInGeneratedCode -XepExcludedPaths:.*/target/generated-.*</errorprone.options>
    <errorprone.main>-Xep:NullAway:ERROR -XepOpt:NullAway:OnlyNullMarked=true</errorprone.main>
    <errorprone.test>-Xep:NullAway:OFF -XepOpt:NullAway:OnlyNullMarked=true</errorprone.test>
  </properties>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-source-plugin</artifactId>
          <version>3.4.0</version>
          <executions>
            <execution>
              <goals>
                <goal>jar-no-fork</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.12.0</version>
          <configuration>
            <excludePackageNames>*.internal:*.internal.*</excludePackageNames>
            <doclint>all,-missing</doclint>
            <quiet>true</quiet>
            <!-- Neither the build nor the pages refer to another site. -->
            <detectJavaApiLink>false</detectJavaApiLink>
            <detectOfflineLinks>false</detectOfflineLinks>
            <additionalOptions>--no-platform-links</additionalOptions>
            <!-- The default footer holds a year and an organisation. -->
            <bottom>${project.artifactId} ${project.version}</bottom>
          </configuration>
          <executions>
            <execution>
              <goals>
                <goal>jar</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <argLine>${argLine} ${test.jvm.args}</argLine>
            <excludedGroups>${test.excluded.tags}</excludedGroups>
            <!-- The tests spend much of their time waiting, so two JVMs take little more than half as long as one. -->
            <forkCount>2</forkCount>
            <useModulePath>false</useModulePath>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <parameters>true</parameters>
            <failOnWarning>true</failOnWarning>
            <showWarnings>true</showWarnings>
            <compilerArgs>
              <arg>-Xlint:rawtypes,unchecked,deprecation</arg>
              <arg>-XDcompilePolicy=simple</arg>
              <arg>--should-stop=ifError=FLOW</arg>
            </compilerArgs>
            <annotationProcessorPaths>
              <path>
                <groupId>com.google.errorprone</groupId>
                <artifactId>error_prone_core</artifactId>
                <version>2.42.0</version>
              </path>
              <path>
                <groupId>com.uber.nullaway</groupId>
                <artifactId>nullaway</artifactId>
                <version>0.14.4</version>
              </path>
            </annotationProcessorPaths>
          </configuration>
          <executions>
            <execution>
              <id>default-compile</id>
              <configuration>
                <compilerArgs combine.children="append">
                  <arg>${errorprone.options} ${errorprone.main}</arg>
                </compilerArgs>
              </configuration>
            </execution>
            <execution>
              <id>default-testCompile</id>
              <configuration>
                <useModulePath>false</useModulePath>
                <compilerArgs combine.children="append">
                  <arg>${errorprone.options} ${errorprone.test}</arg>
                </compilerArgs>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>build-helper-maven-plugin</artifactId>
          <version>3.6.2</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
        </plugin>
        <!-- Skipped except in sample-app, so that spring-boot:run works from the root of a fresh clone. -->
        <plugin>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-maven-plugin</artifactId>
          <version>${spring-boot.version}</version>
          <configuration>
            <skip>true</skip>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <java>
            <includes>
              <include>src/**/*.java</include>
            </includes>
            <palantirJavaFormat>
              <version>2.103.0</version>
            </palantirJavaFormat>
          </java>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>check</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- mvn verify -Plong runs exactly the checks that mvn verify leaves out. -->
    <profile>
      <id>long</id>
      <properties>
        <groups>long</groups>
        <test.excluded.tags/>
      </properties>
    </profile>
    <!-- A test that -Dtest names runs even if it is long. -->
    <profile>
      <id>named-tests</id>
      <activation>
        <property>
          <name>test</name>
        </property>
      </activation>
      <properties>
        <test.excluded.tags/>
      </properties>
    </profile>
  </profiles>
</project>
