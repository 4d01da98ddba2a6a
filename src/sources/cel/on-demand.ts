import type { ClusterView } from '../../cluster/view.js';

/** The CEL library is slow to load. It is loaded when some work first meets a device selector, and that work is repeated. */
export async function withDeviceSelectors<T>({ deviceSelectors }: ClusterView, work: () => Promise<T>): Promise<T> {
  const wasLoaded = deviceSelectors.compile !== undefined;
  const result = await work();
  if (wasLoaded || !deviceSelectors.isWanted) return result;
  deviceSelectors.compile = (await import('./selectors.js')).compileSelector;
  return work();
}
