import { describe, expect, test } from 'vitest';
import { gate, podWebhook, volcanoJob, written } from '../../support/admission';
import { deployment } from '../../support/manifests';
import { analyse, type Analysed } from '../../support/workspace';

const BROAD = 'webhook-scope-too-broad';
const DEADLOCK = 'webhook-self-deadlock';
const MISSES = 'webhook-misses-job';
const FLAGS = 'namespace-flags-conflict';

const SHOP = deployment('shop/cart');

describe("the flags of Volcano's admission server", () => {
  const RELEASE = 'volcanosh/vc-webhook-manager';
  const PATCHED = 'example.com/vc-webhook-manager:managed';
  const server = (image: string, ...args: string[]) => gate({ image, args });
  const argsOf = (analysed: Analysed) => written(analysed, 'Deployment').spec.template.spec.containers[0].args;

  test('keeps one of two lists', () => {
    const analysed = analyse(server(PATCHED, '--managed-namespaces=ml', '--ignored-namespaces', 'ops'));
    expect(analysed.findings()).toEqual([`error ${FLAGS}`]);
    expect(argsOf(analysed.fix(FLAGS))).toEqual(['--managed-namespaces=ml']);
    expect(analyse(server(PATCHED, '--managed-namespaces=ml', '--ignored-namespaces=')).findings()).toEqual([]);
  });

  test.each([
    ['v1.6.0', '--ignored-namespaces=ops', [`warning ${BROAD}`]],
    ['v1.6.0', '--ignored-namespaces=kube-system', [`warning ${BROAD}`, `warning ${DEADLOCK}`]],
    ['v1.6.0', '--enabled-admission=/jobs/mutate', []],
    ['v1.6.0', '${FLAG}', []],
    ['v1.5.1', '--port=${PORT}', [`warning ${BROAD}`, `warning ${DEADLOCK}`]],
    ['v1.5.1', '--port=9443', [`warning ${BROAD}`, `warning ${DEADLOCK}`]],
    ['v1.8.2', '--ignored-namespaces=ops', [`info ${FLAGS}`]],
    ['v1.10.0', '--ignored-namespaces=ops', [`error ${FLAGS}`]],
    ['v1.12.1', '--managed-namespaces=ml', [`error ${FLAGS}`]],
    ['v1.12.1', '--port=9443', []],
  ])('%s with %s', (tag, flag, findings) => {
    expect(analyse([...server(`${RELEASE}:${tag}`, flag), SHOP]).findings('info')).toEqual(findings);
  });

  test('never narrow a configuration in YAML', () => {
    const files = [
      ...server(`${RELEASE}:v1.9.0`, '--ignored-namespaces=ops'),
      podWebhook({ namespaceSelector: {} }),
      SHOP,
    ];
    expect(analyse(files).findings()).toEqual([`warning ${BROAD}`, `warning ${DEADLOCK}`]);
  });

  test('are what the fixes edit', () => {
    const broad = analyse([...server(PATCHED, '--ignored-namespaces', 'ops'), volcanoJob('a')]).fix(BROAD);
    expect(argsOf(broad)).toEqual(['--managed-namespaces=ml']);
    const narrow = analyse([...server(PATCHED, '--managed-namespaces=other'), volcanoJob('a')]).fix(MISSES);
    expect(argsOf(narrow)).toEqual(['--managed-namespaces=other,ml']);
  });

  test('do not get a flag that the release would reject', () => {
    const analysed = analyse([...server(`${RELEASE}:v1.6.0`, '--ignored-namespaces=ops'), volcanoJob('a')]);
    expect(analysed.fixes(BROAD)).toEqual([expect.stringContaining('Stop registering the pod webhooks')]);
    expect(argsOf(analysed.fix(BROAD))[1]).toMatch(/^--enabled-admission=\/jobs\/mutate,(?!.*\/pods\/)/);
  });
});
