<!-- The read-only login of telemd's SQL, of Grafana's ClickHouse data source and of notebooks. -->
<clickhouse>
  <profiles>
    <telemd_reader>
      <readonly>1</readonly>
      <max_execution_time>60</max_execution_time>
      <max_memory_usage>2147483648</max_memory_usage>
      <max_result_rows>100000000</max_result_rows>
      <!-- Clients set these for each query. Zero means no limit, hence the minimums. -->
      <constraints>
        <max_execution_time><min>0.001</min><max>3600</max><changeable_in_readonly/></max_execution_time>
        <max_memory_usage><min>1</min><max>4294967296</max><changeable_in_readonly/></max_memory_usage>
        <max_result_rows><min>1</min><max>1000000000</max><changeable_in_readonly/></max_result_rows>
        <distributed_product_mode><changeable_in_readonly/></distributed_product_mode>
      </constraints>
    </telemd_reader>
  </profiles>
  <users>
    <reader replace="replace">
      <password from_env="TELEMD_READER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>telemd_reader</profile>
      <grants><query>GRANT SELECT ON telemd.*</query></grants>
    </reader>
  </users>
</clickhouse>
