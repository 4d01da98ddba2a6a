import manifest from '../../package.json' with { type: 'json' };

/** podflight's own version. */
export const VERSION: string = manifest.version;
