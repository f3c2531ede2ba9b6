import { PanelPlugin, type PanelProps } from '@grafana/data';
import { checkFields, FlameGraph, getMessageCheckFieldsResult } from '@grafana/flamegraph';
import { config } from '@grafana/runtime';
import React from 'react';

import { Message } from './shared';

const getTheme = () => config.theme2;

// Grafana's panel ignores noValue.
function Flames({ data, options }: PanelProps<{ showFlameGraphOnly?: boolean }>) {
  const frame = data.series[0]!;
  const wrong = checkFields(frame);
  if (wrong) {
    return <Message text={getMessageCheckFieldsResult(wrong)} />;
  }
  return <FlameGraph data={frame} getTheme={getTheme} showFlameGraphOnly={options.showFlameGraphOnly} />;
}

export const flameGraph = () => new PanelPlugin(Flames).useFieldConfig();
