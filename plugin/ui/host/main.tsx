// The test host: a page that stands in for Grafana around the shipped module.js.
import { createTheme, ThemeContext } from '@grafana/data';
import { config } from '@grafana/runtime';
import { GlobalStyles, PortalContainer } from '@grafana/ui';
import React from 'react';
import { createRoot, type Root } from 'react-dom/client';
import 'uplot/dist/uPlot.min.css';

import { toScene } from './dashboard';
import { ConfigPage, editedPanel, QueryPage, VariablePage } from './editors';
import { supplyPanels } from './panels';
import { fillRegistries } from './registries';
import { report } from './report';
import { type Loaded, loadPlugin, supplyVariables } from './services';

async function page(loaded: Loaded, address: URLSearchParams): Promise<React.ReactNode> {
  const dashboard = await (await fetch(`/dashboards/${address.get('dashboard') ?? 'telemd-playtest'}.json`)).json();
  const scene = toScene(dashboard, address);
  supplyVariables(scene);
  switch (address.get('page')) {
    case 'config':
      return <ConfigPage {...loaded} />;
    case 'variable':
      return <VariablePage {...loaded} />;
    case 'query': {
      const runner = editedPanel(scene, loaded);
      return [<scene.Component key="scene" model={scene} />, <QueryPage key="editor" {...loaded} runner={runner} />];
    }
    default:
      Object.assign(window, { report: () => report(scene, dashboard) });
      return <scene.Component model={scene} />;
  }
}

config.theme2 = createTheme();
fillRegistries();
supplyPanels();
const loading = loadPlugin();
let root: Root | undefined;

/** show replaces the page without a reload, as Grafana's libraries take seconds to start. */
async function show(address: string): Promise<void> {
  root?.unmount();
  const content = await page(await loading, new URLSearchParams(address));
  root = createRoot(document.getElementById('root')!);
  root.render(
    <ThemeContext.Provider value={config.theme2}>
      <GlobalStyles />
      <main style={{ padding: 16 }}>{content}</main>
      <PortalContainer />
    </ThemeContext.Provider>
  );
}

Object.assign(window, { show });
