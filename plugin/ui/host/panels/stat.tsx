import { getFieldDisplayValues, PanelPlugin, type PanelProps } from '@grafana/data';
import type { Options } from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import { BigValue, BigValueTextMode, sharedSingleStatMigrationHandler, useTheme2, VizRepeater } from '@grafana/ui';
import React from 'react';

function Figures({ data, width, height, options, fieldConfig, replaceVariables, renderCounter }: PanelProps<Options>) {
  const theme = useTheme2();
  const { reduceOptions, orientation, colorMode, graphMode, justifyMode } = options;
  return (
    <VizRepeater
      source={data}
      autoGrid
      getValues={() =>
        getFieldDisplayValues({ data: data.series, fieldConfig, reduceOptions, replaceVariables, theme })
      }
      renderValue={({ value, width, height, count }) => (
        <BigValue
          value={value.display}
          textMode={BigValueTextMode.Auto}
          {...{ width, height, count, colorMode, graphMode, justifyMode, theme }}
        />
      )}
      {...{ width, height, orientation, renderCounter }}
    />
  );
}

export const stat = () =>
  new PanelPlugin<Options>(Figures).useFieldConfig().setMigrationHandler(sharedSingleStatMigrationHandler);
