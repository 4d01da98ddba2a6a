import { describe, expect, test } from 'vitest';
import { CHECKS } from '../../src/checks/list.js';
import { readManifests } from '../../src/sources/files/manifests.js';
import { evaluated } from '../support/cluster.js';

/** Through the reader that `check` uses, so that an example is one that a user can paste. */
function objectsIn(yaml = '') {
  const { manifests, errors } = readManifests(yaml, 'example.yaml');
  expect(errors).toEqual([]);
  return manifests.map(({ object }) => object);
}

describe.each(CHECKS.map((check) => [check.id, check.doc]))('the example of %s', (id, doc) => {
  const images = doc.images && (({ image }) => doc.images[image]);
  const checksFailedBy = (yaml) => {
    const { findings } = evaluated(objectsIn(yaml), objectsIn(doc.cluster), { images });
    return [...new Set(findings.map(({ check }) => check))];
  };

  test('fails with that finding alone', () => {
    expect(checksFailedBy(doc.failing)).toEqual([id]);
  });

  test('passes once corrected', () => {
    expect(objectsIn(doc.passing)).not.toEqual([]);
    expect(checksFailedBy(doc.passing)).toEqual([]);
  });
});
