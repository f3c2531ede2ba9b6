<!-- Written by telemd at every start. -->
<clickhouse>
  <profiles>
    <default>
      <async_insert>0</async_insert>
      <distributed_foreground_insert>1</distributed_foreground_insert>
    </default>
    <boot>
      <max_sessions_for_user>1</max_sessions_for_user>
    </boot>
    <reader>
      <readonly>1</readonly>
      <max_execution_time>60</max_execution_time>
      <max_memory_usage>2147483648</max_memory_usage>
      <max_memory_usage_for_user>4294967296</max_memory_usage_for_user>
      <max_result_rows>100000000</max_result_rows>
      <!-- Zero means no limit, hence the minimums. -->
      <constraints>
        <max_execution_time><min>0.001</min><max>3600</max><changeable_in_readonly/></max_execution_time>
        <max_memory_usage><min>1</min><max>4294967296</max><changeable_in_readonly/></max_memory_usage>
        <max_result_rows><min>1</min><max>1000000000</max><changeable_in_readonly/></max_result_rows>
        <max_threads><changeable_in_readonly/></max_threads>
        <max_block_size><changeable_in_readonly/></max_block_size>
        <result_overflow_mode><changeable_in_readonly/></result_overflow_mode>
        <timeout_overflow_mode><changeable_in_readonly/></timeout_overflow_mode>
        <read_overflow_mode><changeable_in_readonly/></read_overflow_mode>
        <max_rows_to_read><changeable_in_readonly/></max_rows_to_read>
        <max_bytes_to_read><changeable_in_readonly/></max_bytes_to_read>
        <max_result_bytes><changeable_in_readonly/></max_result_bytes>
        <max_bytes_before_external_group_by><changeable_in_readonly/></max_bytes_before_external_group_by>
        <max_bytes_before_external_sort><changeable_in_readonly/></max_bytes_before_external_sort>
        <limit><changeable_in_readonly/></limit>
        <offset><changeable_in_readonly/></offset>
        <final><changeable_in_readonly/></final>
        <do_not_merge_across_partitions_select_final><changeable_in_readonly/></do_not_merge_across_partitions_select_final>
        <join_use_nulls><changeable_in_readonly/></join_use_nulls>
        <join_algorithm><changeable_in_readonly/></join_algorithm>
        <prefer_column_name_to_alias><changeable_in_readonly/></prefer_column_name_to_alias>
        <distributed_product_mode><changeable_in_readonly/></distributed_product_mode>
        <session_timezone><changeable_in_readonly/></session_timezone>
        <log_comment><changeable_in_readonly/></log_comment>
        <output_format_json_quote_64bit_integers><changeable_in_readonly/></output_format_json_quote_64bit_integers>
        <output_format_json_quote_denormals><changeable_in_readonly/></output_format_json_quote_denormals>
        <output_format_native_write_json_as_string><changeable_in_readonly/></output_format_native_write_json_as_string>
        <output_format_native_use_flattened_dynamic_and_json_serialization><changeable_in_readonly/></output_format_native_use_flattened_dynamic_and_json_serialization>
        <date_time_output_format><changeable_in_readonly/></date_time_output_format>
      </constraints>
    </reader>
  </profiles>

  <users>
{{- if not .Official}}
    <!-- The statement that keeps the engine alive always logs in as default, with no password. -->
    <default>
      <password></password>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>boot</profile>
      <grants>
        <query>GRANT SYSTEM LISTEN ON *.*</query>
        <query>GRANT SELECT ON system.numbers</query>
      </grants>
    </default>
{{- end}}
    <telemd>
      <password_sha256_hex>{{.DaemonHash}}</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>default</profile>
    </telemd>
    <reader>
      <password_sha256_hex>{{.ReaderHash}}</password_sha256_hex>
      <networks><ip>127.0.0.1</ip></networks>
      <profile>reader</profile>
      <grants>
        <query>GRANT SELECT ON {{.Database}}*.*</query>
      </grants>
    </reader>
  </users>
</clickhouse>
