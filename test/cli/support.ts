import { dump } from 'js-yaml';
import { folderWith, podflight } from '../support/cli.js';
import { deployment, object } from '../support/objects.js';

export const yaml = (...objects) => objects.map((item) => dump(item, { skipInvalid: true })).join('---\n');

/** A Deployment that needs a Secret. As YAML, it names the Secret on line 20. */
export const needing = (secretName, name = 'web', metadata = {}) =>
  deployment(name, { container: { envFrom: [{ secretRef: { name: secretName } }] } }, {}, metadata);

export const secret = (name, metadata = {}) => object('v1', 'Secret', name, {}, metadata);

/** Runs `podflight check` in a new folder that holds `files`. */
export const checkIn = (files, args, options = {}) =>
  podflight(['check', ...args], { cwd: folderWith(files), ...options });

/** Such as `['certain missing-secret web']`. */
export const found = ({ findings }) =>
  findings.map(({ certainty, check, object }) => `${certainty} ${check} ${object.name}`);
