import { join } from 'node:path';

/** A file of the lab's programs that are not on the PATH, such as `bin/flux`. */
export const extra = (path) => join(process.env.LAB_EXTRA ?? '', path);
