// The flame graph imports a button from @grafana/assistant, which shows nothing without that app.
export const OpenAssistantButton = () => null;
