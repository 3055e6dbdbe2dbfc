import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cluster, kustomization } from '../support/flux';
import { writeFiles } from '../support/folder';
import { startServer } from '../support/lsp';
import { defaultDeny, namespace, pods, policy, rayCluster } from '../support/manifests';

const DEMO = { 'ray.io/cluster': 'demo' };
const allow = policy('demo', DEMO, { ingress: [{ from: [pods(DEMO)] }] });
const [apps, infra] = [kustomization('apps', './apps'), kustomization('infra', './infra')];

test('the server follows the files of a Flux repository as they come, change and go', async () => {
  const editor = await startServer({
    ...cluster([apps, infra]),
    'apps/job.yaml': rayCluster('demo'),
    'apps/deny.yaml': defaultDeny(),
    'infra/namespace.yaml': namespace('ml'),
  });
  const blocked = () => [...editor.diagnostics.values()].flat().filter(({ code }) => code === 'job-traffic-blocked');
  const expectBlocked = (count: number) => expect.poll(blocked, { timeout: 30_000 }).toHaveLength(count);
  const create = (name: string, contents: object) => {
    writeFiles(editor.folder, { [name]: contents });
    return editor.onChangedOnDisk({ [name]: 'created' });
  };
  const remove = (name: string) => {
    rmSync(join(editor.folder, name), { recursive: true });
    return editor.onChangedOnDisk({ [name]: 'deleted' });
  };
  const steps: [() => Promise<unknown>, number][] = [
    [() => create('infra/ml/allow.yaml', allow), 0],
    [() => editor.type('clusters/prod/apps.yaml', [apps]), 1],
    [() => editor.close('clusters/prod/apps.yaml'), 0],
    [() => create('infra/kustomization.yaml', { resources: ['namespace.yaml'] }), 1],
    [() => remove('infra/kustomization.yaml'), 0],
    [() => remove('infra/ml'), 1],
    [() => editor.type('infra/unsaved.yaml', allow), 0],
    [() => editor.close('infra/unsaved.yaml'), 1],
    [() => remove('apps/deny.yaml'), 0],
  ];
  await expectBlocked(1);
  for (const [step, count] of steps) {
    await step();
    await expectBlocked(count);
  }
});
