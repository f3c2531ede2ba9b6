import type { DataSourcePluginOptionsEditorProps } from '@grafana/data';
import { Field, Input, SecretInput, SecretTextArea } from '@grafana/ui';
import React from 'react';

import type { Options, Secrets } from './query';

const width = 60;

export function ConfigEditor({ options, onOptionsChange }: DataSourcePluginOptionsEditorProps<Options, Secrets>) {
  const setSecret = (name: keyof Secrets, value: string) =>
    onOptionsChange({
      ...options,
      secureJsonFields: { ...options.secureJsonFields, [name]: false },
      secureJsonData: { ...options.secureJsonData, [name]: value },
    });
  const secret = (name: keyof Secrets) => ({
    id: `telemd-${name}`,
    isConfigured: Boolean(options.secureJsonFields?.[name]),
    value: options.secureJsonData?.[name] ?? '',
    onChange: (event: React.FormEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      setSecret(name, event.currentTarget.value),
    onReset: () => setSecret(name, ''),
  });

  return (
    <>
      <Field label="URL" description="Where the Grafana server reaches telemd." required>
        <Input
          id="telemd-url"
          width={width}
          placeholder="http://127.0.0.1:7470"
          value={options.url}
          onChange={(event) => onOptionsChange({ ...options, url: event.currentTarget.value.trim() })}
        />
      </Field>
      <Field label="Token" description="telemd's read token. A daemon on loopback needs none.">
        <SecretInput width={width} {...secret('token')} />
      </Field>
      <Field label="URL for links" description="Where people's browsers reach telemd, if that differs.">
        <Input
          id="telemd-public-url"
          width={width}
          placeholder={options.url}
          value={options.jsonData.publicUrl ?? ''}
          onChange={(event) =>
            onOptionsChange({
              ...options,
              jsonData: { ...options.jsonData, publicUrl: event.currentTarget.value.trim() },
            })
          }
        />
      </Field>
      <Field label="CA certificate" description="In PEM form, if telemd's certificate comes from your own authority.">
        <SecretTextArea cols={width} rows={4} placeholder="-----BEGIN CERTIFICATE-----" {...secret('tlsCACert')} />
      </Field>
    </>
  );
}
