import type { DataQueryRequest, DataSourceApi, DataSourceInstanceSettings } from '@grafana/data';
import { DataSourceWithBackend, getTemplateSrv } from '@grafana/runtime';
import type { DataQuery } from '@grafana/schema';
import { lastValueFrom } from 'rxjs';

type Query = DataQuery & { rawSql?: string; format?: number | string; sql?: string };

/** ClickHouse stands in for Grafana's ClickHouse data source. It passes the SQL to our plugin, with our names for the macros. */
export class ClickHouse extends DataSourceWithBackend<Query> {
  static settings(ours: DataSourceInstanceSettings): DataSourceInstanceSettings {
    const type = 'grafana-clickhouse-datasource';
    return { ...ours, uid: 'telemd-sql', name: 'telemd SQL', type, meta: { ...ours.meta, id: type } };
  }

  applyTemplateVariables({ refId, rawSql = '', format }: Query): Query {
    const sql = rawSql.replaceAll('$__timeFilter_ms', '$__timeFilter').replaceAll('$__timeInterval_ms', '$__timeGroup');
    return { refId, queryType: 'sql', format: format === 0 ? 'series' : 'table', sql: getTemplateSrv().replace(sql) };
  }

  metricFindQuery: NonNullable<DataSourceApi['metricFindQuery']> = async (rawSql: string, options) => {
    const request = {
      targets: [{ refId: 'A', rawSql }],
      range: options?.range,
      scopedVars: {},
    } as DataQueryRequest<Query>;
    const { data } = await lastValueFrom(this.query(request));
    return data[0].fields[0].values.map((text: string) => ({ text }));
  };
}
