// The test host: a page that stands in for Grafana around the shipped module.js.
import { createTheme, ThemeContext } from '@grafana/data';
import { config } from '@grafana/runtime';
import { GlobalStyles, PortalContainer } from '@grafana/ui';
import React from 'react';
import { createRoot } from 'react-dom/client';
import 'uplot/dist/uPlot.min.css';

import { toScene } from './dashboard';
import { ConfigPage, editedPanel, QueryPage, VariablePage } from './editors';
import { supplyPanels } from './panels';
import { loadPlugin, supplyVariables } from './services';

async function page(address: URLSearchParams): Promise<React.ReactNode> {
  const loaded = await loadPlugin();
  supplyPanels();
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
      return <scene.Component model={scene} />;
  }
}

config.theme2 = createTheme();
page(new URLSearchParams(location.search)).then((content) =>
  createRoot(document.getElementById('root')!).render(
    <ThemeContext.Provider value={config.theme2}>
      <GlobalStyles />
      <main style={{ padding: 16 }}>{content}</main>
      <PortalContainer />
    </ThemeContext.Provider>
  )
);
