/** A template may fill in just the value that it replaces, so putting one into sound files must raise no alarm. */
import { describe, expect, test } from 'vitest';
import { isPair, parseAllDocuments, visit } from 'yaml';
import { breachesOf } from '../../support/promises';
import { DOCUMENTED_RULES, filesOf, pageOf } from '../../support/rule-pages';
import { analyse } from '../../support/workspace';

/** With one of these unknown, it is another object: see the limits in the docs. */
const IDENTITY = new Set(['apiVersion', 'kind', 'metadata.namespace']);
/** The examples of these hold no Kubernetes object. */
const WITHOUT_MANIFESTS = ['input-skipped', 'invalid-config'];

/** A promise fails when a template keeps it from being proved, and these values decide that of the example. */
const UNPROVED: Readonly<Record<string, readonly string[]>> = {
  'forbidden-flow-open': [
    'metadata.name',
    'spec.ingress.from.namespaceSelector.matchLabels.kubernetes.io/metadata.name',
  ],
};

/** The text with each of its values in turn left to a template. */
function templatedVersions(text: string) {
  const versions: { at: string; text: string }[] = [];
  for (const document of parseAllDocuments(text)) {
    visit(document, {
      Scalar(place, { range, type }, ancestors) {
        const at = ancestors.flatMap((each) => (isPair(each) ? String(each.key) : [])).join('.');
        if (place === 'key' || !range || IDENTITY.has(at)) return;
        const value = type?.startsWith('BLOCK') ? '${VALUE}\n' : '"${VALUE}"';
        versions.push({ at, text: text.slice(0, range[0]) + value + text.slice(range[1]) });
      },
    });
  }
  return versions;
}

describe('a template in place of any one value', () => {
  test.each(DOCUMENTED_RULES.filter((rule) => !WITHOUT_MANIFESTS.includes(rule)))(
    'leaves the fixed example of %s clean',
    (rule) => {
      const files = filesOf(pageOf(rule), 'Fixed');
      const tried = Object.entries(files)
        .filter(([path]) => !/\.jobnet|kustomization/.test(path))
        .flatMap(([path, original]) =>
          templatedVersions(original).map(({ at, text }) => ({
            at,
            analysed: analyse({ ...files, [path]: text }),
          })),
        );
      expect(tried).not.toEqual([]);
      const alarmed = tried.filter(({ analysed }) => analysed.findings().length > 0);
      expect(alarmed.map(({ at }) => at)).toEqual(UNPROVED[rule] ?? []);
      for (const { analysed } of alarmed) {
        expect(new Set(analysed.findings())).toEqual(new Set(['error forbidden-flow-open']));
        for (const { message } of breachesOf(analysed)) expect(message).toContain('cannot be proved');
      }
    },
  );
});
