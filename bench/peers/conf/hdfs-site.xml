<?xml version="1.0" encoding="UTF-8"?>
<!-- Hadoop client settings of every peer. -->
<configuration>
  <property><name>dfs.replication</name><value>1</value></property>
  <property><name>dfs.client-write-packet-size</name><value>2097152</value></property>
  <property><name>dfs.client.write.max-packets-in-flight</name><value>16</value></property>
  <property><name>dfs.client.write.byte-array-manager.enabled</name><value>true</value></property>
  <property><name>dfs.client.write.byte-array-manager.count-threshold</name><value>1</value></property>
  <!-- Closing a file sleeps this long if the DataNode's report is late; the default is 400 ms. -->
  <property><name>dfs.client.block.write.locateFollowingBlock.initial.delay.ms</name><value>2</value></property>
  <property><name>dfs.client.block.write.locateFollowingBlock.retries</name><value>14</value></property>
  <property><name>io.file.buffer.size</name><value>131072</value></property>
</configuration>
