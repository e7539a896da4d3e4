<!-- Names the libraries of the Java executor. The version comes from -Dxxl.version. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>retick</groupId>
  <artifactId>interop-executor</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>com.xuxueli</groupId>
      <artifactId>xxl-job-core</artifactId>
      <version>${xxl.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.17</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>2.0.17</version>
    </dependency>
  </dependencies>
</project>
