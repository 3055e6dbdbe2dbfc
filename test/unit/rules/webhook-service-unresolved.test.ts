import { expect, test } from 'vitest';
import { gate, written } from '../../support/admission';
import { deployment, object, service, template, webhookConfiguration } from '../../support/manifests';
import { analyse } from '../../support/workspace';

const UNRESOLVED = 'webhook-service-unresolved';

const WEBHOOK = webhookConfiguration('ops/gate');
const REFERENCE = { name: 'gate', namespace: 'ops' };
const [SERVER, SERVICE] = gate();

const calling = (reference: object, rest: object = {}) =>
  webhookConfiguration('ops/gate', { clientConfig: { service: { ...REFERENCE, ...reference } }, ...rest });
const withPort = (port: object) => [SERVER, service('ops/gate', [port]), WEBHOOK];

test.each([
  ['the default port', withPort({ port: 9443 }), 'error', { port: 9443 }],
  ["the pod's port", [...gate(), calling({ port: 9443 })], 'error', { port: 443 }],
  [
    'a missing port, failing open',
    [...gate(), calling({ port: 1 }, { failurePolicy: 'Ignore' })],
    'warning',
    { port: 443 },
  ],
  ['the wrong namespace', [...gate(), calling({ namespace: 'system' })], 'warning', REFERENCE],
  ['a misspelt name', [...gate(), calling({ name: 'gaet' })], 'warning', REFERENCE],
])('corrects a call to %s', (_, files, severity, fixed) => {
  const analysed = analyse(files);
  expect(analysed.findings()).toEqual([`${severity} ${UNRESOLVED}`]);
  const [{ clientConfig }] = written(analysed.fix(UNRESOLVED), 'ValidatingWebhookConfiguration').webhooks;
  expect(clientConfig.service).toMatchObject(fixed);
});

test.each([
  [{ port: 443, targetPort: 'webhooks' }, 'error', 'webhook'],
  [{ port: 443, targetPort: 'https' }, 'error', 9443],
  [{ port: 443 }, 'warning', 9443],
])('corrects the target of %j', (port, severity, target) => {
  const analysed = analyse(withPort(port));
  expect(analysed.findings()).toEqual([`${severity} ${UNRESOLVED}`]);
  expect(written(analysed.fix(UNRESOLVED), 'Service').spec.ports[0].targetPort).toBe(target);
});

test.each([{ app: 'gaet' }, { 'control-plane': 'manager' }])('is the one finding for the selector %j', (selector) => {
  const analysed = analyse([SERVER, service('ops/gate', SERVICE.spec.ports, { selector }), WEBHOOK]);
  expect(analysed.findings('info')).toEqual([`warning ${UNRESOLVED}`]);
  expect(written(analysed.fix(UNRESOLVED), 'Service').spec.selector).toEqual({ app: 'gate' });
});

test('narrows a selector that also takes pods which do not serve the port', () => {
  const workload = (role: string, container: object) => {
    const labels = { app: 'gate', role };
    const spec = { selector: { matchLabels: labels }, template: template(labels, container) };
    return object('apps/v1', 'Deployment', `ops/${role}`, { spec });
  };
  const files = [workload('hook', { args: ['--port=9443'] }), workload('controller', {}), WEBHOOK];
  const analysed = analyse([...files, SERVICE]);
  expect(analysed.findings()).toEqual([`warning ${UNRESOLVED}`]);
  expect(written(analysed.fix(UNRESOLVED), 'Service').spec.selector).toEqual({ app: 'gate', role: 'hook' });
});

test.each([
  ['a Service that is elsewhere', [WEBHOOK]],
  ['pods that are elsewhere', [SERVICE, WEBHOOK]],
  [
    'a port that is not declared',
    [deployment('ops/gate', { ports: [{ name: 'https', containerPort: 8443 }] }), SERVICE, WEBHOOK],
  ],
  ['an ExternalName', [service('ops/gate', [], { type: 'ExternalName', selector: undefined }), WEBHOOK]],
])('raises no alarm for %s', (_, files) => {
  expect(analyse(files).findings()).toEqual([]);
});
