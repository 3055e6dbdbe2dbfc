import type { Field } from '../../manifests/field';
import { MAX_PORT } from '../ports';
import { celCondition } from './cel';
import { dnsLabel, dnsSubdomain, qualifiedName, unlessEmpty } from './formats';
import { selector } from './labels';
import { objectWith } from './metadata';
import { rejected, type Check, type Problem } from './problem';
import { changeTo, distinct, integer, isUnknown, listOf, oneOf, struct, text } from './shapes';
import { webhookRule } from './webhook-rules';

const MOST_CONDITIONS = 64;

const service = struct(
  {
    name: text(),
    namespace: text(),
    path: text(servicePath, (field, path) => (servicePath(`/${path}`) ? undefined : changeTo(field, `/${path}`))),
    port: integer(1, MAX_PORT),
  },
  { required: ['name', 'namespace'] },
);

const matchCondition = struct(
  { name: text(unlessEmpty(qualifiedName)), expression: text(unlessEmpty(celCondition)) },
  { required: ['name', 'expression'] },
);

const WEBHOOK_FIELDS = {
  name: text(unlessEmpty(webhookName)),
  clientConfig: struct({ url: text(webhookUrl), service, caBundle: text(base64) }, { whole: checkOneTarget }),
  rules: listOf(webhookRule),
  failurePolicy: oneOf('Fail', 'Ignore'),
  matchPolicy: oneOf('Exact', 'Equivalent'),
  namespaceSelector: selector,
  objectSelector: selector,
  sideEffects: oneOf('None', 'NoneOnDryRun'),
  timeoutSeconds: integer(1, 30),
  admissionReviewVersions: listOf(text(reviewVersion), checkReviewVersions),
  matchConditions: listOf(matchCondition, checkConditions),
};

export const validatingWebhooks = configuration(WEBHOOK_FIELDS);
export const mutatingWebhooks = configuration({ ...WEBHOOK_FIELDS, reinvocationPolicy: oneOf('Never', 'IfNeeded') });

function configuration(fields: Readonly<Record<string, Check>>): Check {
  const webhook = struct(fields, { required: ['name', 'clientConfig', 'sideEffects', 'admissionReviewVersions'] });
  return objectWith({ webhooks: listOf(webhook, distinct('name')) }, 'cluster');
}

function webhookName(name: string): string | undefined {
  const isQualified = name.split('.').length >= 3;
  return dnsSubdomain(name) ?? (isQualified ? undefined : 'must have at least three parts, as in pods.example.com');
}

function webhookUrl(url: string): string | undefined {
  const [, authority, query, fragment] = /^https:\/\/([^/?#]*)[^?#]*(?:\?([^#]*))?(?:#(.*))?$/is.exec(url) ?? [];
  if (authority === undefined) return 'must start with https://';
  if (authority === '') return 'must name a host';
  if (authority.includes('@')) return 'must not hold a user name';
  if (!/^(\[[^\]]*\]|[^\s:[\\^`{|}]*)(:\d*)?$/.test(authority)) return 'has an invalid host or port';
  if (/\p{Cc}|%(?![\da-f]{2})/iu.test(url)) return 'is not a valid URL';
  if (query) return 'must not have a query';
  return fragment ? 'must not have a fragment' : undefined;
}

function servicePath(path: string): string | undefined {
  if (path === '' || path === '/') return undefined;
  if (!path.startsWith('/')) return 'must start with "/"';
  const segments = path.slice(1).replace(/\/$/, '').split('/');
  const fault = segments.map(dnsSubdomain).find(Boolean);
  return fault && `has a segment that ${fault}`;
}

function base64(value: string): string | undefined {
  const digits = value.replace(/[\r\n]/g, '');
  return digits.length % 4 === 0 && /^[a-z\d+/]*={0,2}$/i.test(digits) ? undefined : 'is not base64';
}

function reviewVersion(version: string): string | undefined {
  return dnsLabel(version) ?? (/^\d/.test(version) ? 'must start with a letter' : undefined);
}

function checkOneTarget(config: Field, problems: Problem[]): void {
  const targets = [config.get('url'), config.get('service')].filter(({ exists }) => exists);
  if (targets.length !== 1 && !targets.some(isUnknown)) {
    problems.push(rejected(config, 'it needs exactly one of "url" and "service"'));
  }
}

function checkReviewVersions(list: Field, problems: Problem[]): void {
  distinct()(list, problems);
  const versions = list.items();
  const isUsable = (version: Field): boolean => isUnknown(version) || /^v1(beta1)?$/.test(version.string() ?? '');
  if (versions.length > 0 && !versions.some(isUsable)) problems.push(rejected(list, 'it must include v1 or v1beta1'));
}

function checkConditions(list: Field, problems: Problem[]): void {
  distinct('name')(list, problems);
  if (list.items().length > MOST_CONDITIONS) {
    problems.push(rejected(list, `it can have at most ${MOST_CONDITIONS} entries`));
  }
}
