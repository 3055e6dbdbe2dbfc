/** The only entry to the dialects. Nothing that it returns says which dialect a policy is in. */
import type { DialectChoice } from '../../config/generate';
import { validateResource, type Problem } from '../../kubernetes/validation';
import { doubtVersion } from '../../kubernetes/validation/versions';
import type { Doubt } from '../../manifests/doubt';
import type { Value } from '../../manifests/edits/edit';
import { getType, type Resource } from '../../manifests/resource';
import type { KindSchema } from '../../manifests/schema';
import type { Dialect, ObjectLookup, Plugin, PolicyKind, PolicyPrinter, PolicyWriter } from '../dialect';
import { asksForIgnored, doubtIgnored } from '../ignored-labels';
import { doubtInvalid, doubtUnreadable, leavesMeaningPlain } from '../invalid';
import type { Policy } from '../policy';
import type { RuleSpec } from '../specs';
import { isDefaultProtocol, type DialectSyntax, type ServedName, type Storage } from '../syntax';
import { doubtPolicy } from '../unread';
import { admin } from './admin';
import { calico, printer as calicoPrinter } from './calico';
import { calicoWriter } from './calico/write';
import { cilium, printer as ciliumPrinter } from './cilium';
import { ciliumWriter } from './cilium/write';
import { foreign } from './foreign';
import { kubernetes, printer as standardPrinter } from './kubernetes';
import { standardWriter } from './kubernetes/write';

/** NetworkPolicy is the form that operators create and that JobNet generates by default. */
export { NETWORK_POLICY as STANDARD_TYPE } from './kubernetes';
export { derivePolicy, lowerPeers, printDerived, type PolicyDerivation } from './kubernetes/derived';
export { printPorts, printRule, standardWriter } from './kubernetes/write';

const DIALECTS: readonly Dialect[] = [kubernetes, admin, cilium, calico, foreign];

const PRINTER_BY_ID: Readonly<Record<DialectChoice, PolicyPrinter>> = {
  kubernetes: standardPrinter,
  cilium: ciliumPrinter,
  calico: calicoPrinter,
};

const WRITER_BY_ID: Readonly<Record<DialectChoice, PolicyWriter>> = {
  kubernetes: standardWriter,
  cilium: ciliumWriter,
  calico: calicoWriter,
};

/** Every printer, with the standard one first. */
export const PRINTERS = Object.values(PRINTER_BY_ID);

const KINDS = new Map(DIALECTS.flatMap(({ kinds }) => kinds.map((kind) => [kind.type, kind] as const)));
const BY_TYPE = new Map(
  DIALECTS.flatMap((dialect) =>
    [...dialect.kinds.map(({ type }) => type), ...(dialect.relatedTypes ?? [])].map((type) => [type, dialect] as const),
  ),
);

/** The types of policies, and of the objects that they refer to. */
export const DIALECT_TYPES: readonly string[] = [...BY_TYPE.keys()];

const UNKNOWN_PLUGIN: Plugin = { id: 'other', matchesPodsByAddress: 'unknown', matchesNodesByAddress: 'yes' };

/** A cache of valid objects, since both lowering and the rule for invalid manifests validate each one. */
const knownValid = new WeakSet<Resource>();

export function buildPolicySchemas(): KindSchema[] {
  return DIALECTS.flatMap(({ buildSchemas }) => buildSchemas());
}

/** The kind of policy with a type, as `getType` gives it. */
export function findPolicyKind(type: string): PolicyKind | undefined {
  return KINDS.get(type);
}

/** The printer for a choice of dialect, or the standard one if there is no choice. */
export function getPrinterFor(choice?: DialectChoice): PolicyPrinter {
  return choice ? PRINTER_BY_ID[choice] : standardPrinter;
}

/** The writer that edits a policy in its own syntax. Undefined where JobNet writes no fix. */
export function findWriter(policy: Policy | undefined): PolicyWriter | undefined {
  return policy?.editedAs && WRITER_BY_ID[policy.editedAs];
}

export function isPolicy(resource: Resource): boolean {
  return KINDS.has(getType(resource));
}

/** The types of the dialects that are worth reading from a cluster. */
export const LIVE_TYPES = DIALECT_TYPES.filter((type) => !BY_TYPE.get(type)?.storage?.inertTypes?.includes(type));

export function findSyntax(policy: Resource): DialectSyntax | undefined {
  return isPolicy(policy) ? BY_TYPE.get(getType(policy))?.syntax : undefined;
}

/** A staged policy as the one that it would be. Any other object stays as it is. */
export function toEnforced(resource: Resource): Resource {
  return BY_TYPE.get(getType(resource))?.findEnforced?.(resource) ?? resource;
}

/** Prints a rule as items for a policy. Empty if its kind cannot say the rule. */
export function printRulesIn(policy: Resource, rule: RuleSpec): Value[] {
  return (isPolicy(policy) ? BY_TYPE.get(getType(policy))?.printRules?.(rule, policy) : undefined) ?? [];
}

export function getStorage(type: string): Storage {
  return BY_TYPE.get(type)?.storage ?? { isImplied: isDefaultProtocol };
}

/** Every group and name under which a cluster may show an object, the preferred first. */
export function listAliases<T extends ServedName>(object: T): T[] {
  const aliases = getStorage(`${object.kind}.${object.group}`).aliasesOf?.(object);
  return aliases ? aliases.map((alias) => ({ ...object, ...alias })) : [object];
}

/** The types of the objects that a policy may refer to. */
export function listRelatedTypes(policy: Resource): readonly string[] {
  return (isPolicy(policy) ? BY_TYPE.get(getType(policy))?.relatedTypes : undefined) ?? [];
}

/** Turns a resource into policies of the one common form. Empty for an object that is no policy. */
export function lowerPolicies(resource: Resource, objects: ObjectLookup): Policy[] {
  const version = isPolicy(resource) ? doubtVersion(resource) : undefined;
  if (version) return lowerInDoubt(resource, objects, version, doubtInvalid);
  const faults = validateObject(resource).filter(({ severity }) => severity === 'error');
  if (faults.every((fault) => leavesMeaningPlain(fault, resource)))
    return readAsWritten(resource, objects).map((policy) => adaptToPlugin(policy, objects));
  const doubt = doubtPolicy(resource, 'it is not valid', 'Correct what is reported in it.');
  return lowerInDoubt(resource, objects, doubt, doubtInvalid);
}

/** Lowers a policy of which only a part can be trusted. */
export function lowerInDoubt(
  resource: Resource,
  objects: ObjectLookup,
  doubt: Doubt,
  widen = doubtUnreadable,
): Policy[] {
  // No mistake can make a firewall allow anything.
  if (findPolicyKind(getType(resource))?.isFirewall)
    return readAsWritten({ ...resource, incomplete: true }, objects).map((policy) => ({ ...policy, resource }));
  return widen(
    readAsWritten(resource, objects).flatMap((policy) => policy.asWritten ?? policy),
    doubt,
  );
}

export function readAsWritten(resource: Resource, objects: ObjectLookup): Policy[] {
  return isPolicy(resource) ? (BY_TYPE.get(getType(resource))?.lower(resource, objects) ?? []) : [];
}

/** What the API server, or the plugin whose object it is, would say to any object. */
export function validateObject(resource: Resource): readonly Problem[] {
  const isSettled = resource.incomplete || knownValid.has(resource);
  const own = isSettled ? undefined : BY_TYPE.get(getType(resource))?.validate?.(resource);
  if (own?.length === 0) knownValid.add(resource);
  return own?.length ? [...validateResource(resource), ...own] : validateResource(resource);
}

/** The network plugin: the configured one, or else the only one whose own policy kinds are in use. */
export function inferPlugin(objects: ObjectLookup): Plugin {
  const stated = objects.config.cluster?.plugin;
  const [only, another] = DIALECTS.filter(({ plugin, kinds }) =>
    stated ? plugin?.id === stated : plugin && kinds.some(({ type }) => objects.ofType(type).length > 0),
  );
  return (another ? undefined : only?.plugin) ?? UNKNOWN_PLUGIN;
}

export function isServedByPlugin(className: string): boolean {
  return DIALECTS.some(({ plugin }) => plugin?.proxyClass?.test(className));
}

/**
 * Puts in doubt the selectors that use labels which the plugin ignores. The plugin is looked up last, since a policy
 * that asks for it is lowered again whenever one of the plugin's own policies changes.
 */
function adaptToPlugin(policy: Policy, objects: ObjectLookup): Policy {
  for (const { plugin } of DIALECTS) {
    const ignored = plugin?.ignoredLabels;
    if (ignored && asksForIgnored(policy, ignored) && inferPlugin(objects) === plugin)
      return doubtIgnored(policy, ignored);
  }
  return policy;
}
