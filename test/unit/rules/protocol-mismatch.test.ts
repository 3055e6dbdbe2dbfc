import { expect, test } from 'vitest';
import { deployment, policy } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const opening = (ports: object[], app = 'api') => policy('p', { app }, { ingress: [{ ports }] });

const statsd = deployment('statsd', { ports: [{ name: 'stats', containerPort: 8125, protocol: 'UDP' }] });

test.each([8125, 'stats'])('opens port %s for the declared protocol', (port) => {
  const workspace = analyse([statsd, opening([{ port }], 'statsd')]);
  expect(workspace.findings()).toEqual(['warning protocol-mismatch']);
  expect(workspace.fix('protocol-mismatch').reach('pod:ml', 'ml/Deployment/statsd', 8125, 'UDP')).toBe('allowed');
});

test('is silent when both protocols are open', () => {
  expect(analyse([statsd, opening([{ port: 8125 }, { port: 8125, protocol: 'UDP' }], 'statsd')]).findings()).toEqual(
    [],
  );
});
