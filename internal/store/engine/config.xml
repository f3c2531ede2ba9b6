<!-- Written by telemd at every start. Put your own settings in config.d/*.xml beside this file. -->
<clickhouse>
{{- if .Official}}
  <path>{{html .Dir}}/db/</path>
  <listen_host>127.0.0.1</listen_host>
  <tcp_port>{{.Port}}</tcp_port>
  <logger>
    <level>warning</level>
    <console>true</console>
  </logger>
  <mlock_executable>false</mlock_executable>
  <shutdown_wait_unfinished>5</shutdown_wait_unfinished>
  <send_crash_reports><enabled>false</enabled></send_crash_reports>
{{- end}}
  <users_config>{{html .Dir}}/users.xml</users_config>
  <access_control_improvements>
    <settings_constraints_replace_previous>true</settings_constraints_replace_previous>
    <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
  </access_control_improvements>
  <backups>
    <allowed_path>{{html .BackupDir}}</allowed_path>
    <remove_backup_files_after_failure>true</remove_backup_files_after_failure>
  </backups>
  <timezone>UTC</timezone>

  <!-- The defaults suit a machine that runs nothing else. -->
  <max_server_memory_usage>{{.MaxMemory}}</max_server_memory_usage>
  <max_server_memory_usage_to_ram_ratio>0.5</max_server_memory_usage_to_ram_ratio>
  <merges_mutations_memory_usage_soft_limit>536870912</merges_mutations_memory_usage_soft_limit>
  <mark_cache_size>67108864</mark_cache_size>
  <index_mark_cache_size>16777216</index_mark_cache_size>
  <primary_index_cache_size>67108864</primary_index_cache_size>
  <uncompressed_cache_size>0</uncompressed_cache_size>
  <query_condition_cache_size>16777216</query_condition_cache_size>
  <compiled_expression_cache_size>16777216</compiled_expression_cache_size>
  <max_thread_pool_free_size>32</max_thread_pool_free_size>
  <background_pool_size>4</background_pool_size>
  <background_schedule_pool_size>16</background_schedule_pool_size>
  <database_atomic_delay_before_drop_table_sec>0</database_atomic_delay_before_drop_table_sec>
  <max_table_size_to_drop>0</max_table_size_to_drop>
  <max_partition_size_to_drop>0</max_partition_size_to_drop>

  <merge_tree>
    <!-- No query here gains from column statistics, and every insert would pay for them. -->
    <auto_statistics_types></auto_statistics_types>
    <!-- These must fit in twice background_pool_size. -->
    <number_of_free_entries_in_pool_to_execute_mutation>2</number_of_free_entries_in_pool_to_execute_mutation>
    <number_of_free_entries_in_pool_to_lower_max_size_of_merge>4</number_of_free_entries_in_pool_to_lower_max_size_of_merge>
    <number_of_free_entries_in_pool_to_execute_optimize_entire_partition>4</number_of_free_entries_in_pool_to_execute_optimize_entire_partition>
    <!-- A merge's sources outlive the kernel's 30 s write-back, so a power cut cannot take old data with a fresh merge. -->
    <old_parts_lifetime>90</old_parts_lifetime>
    <!-- A power cut leaves the last few seconds' parts broken; set them aside rather than refuse to start. -->
    <max_suspicious_broken_parts>10000</max_suspicious_broken_parts>
    <max_suspicious_broken_parts_bytes>17179869184</max_suspicious_broken_parts_bytes>
{{- if .Fsync}}
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
    <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
{{- else}}
    <min_compressed_bytes_to_fsync_after_merge>67108864</min_compressed_bytes_to_fsync_after_merge>
{{- end}}
  </merge_tree>
</clickhouse>
