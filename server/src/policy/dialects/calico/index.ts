import type { Dialect, PolicyPrinter } from '../../dialect';
import { DEFAULT_ORDER } from '../../policy';
import { HOST_TYPES, SET_TYPES } from './addresses';
import { findEnforced, isGlobal, listTypes } from './kinds';
import { TIER_TYPES } from './order';
import { printInOrder, printRules, spellName } from './print';
import { readPolicies } from './read';
import { storage, syntax } from './syntax';
import { buildSchemas, validateCalico } from './validate';

/** Staged policies, of which Calico only logs what they would do. */
const STAGED_TYPES = ['StagedNetworkPolicy', 'StagedGlobalNetworkPolicy', 'StagedKubernetesNetworkPolicy'].flatMap(
  listTypes,
);

export const calico: Dialect = {
  kinds: ['NetworkPolicy', 'GlobalNetworkPolicy'].flatMap(listTypes).map((type) => ({ type, noun: 'Calico policy' })),
  relatedTypes: [...TIER_TYPES, ...SET_TYPES, ...HOST_TYPES, ...STAGED_TYPES],
  buildSchemas,
  syntax,
  storage: { ...storage, inertTypes: STAGED_TYPES },
  plugin: { id: 'calico', matchesPodsByAddress: 'yes', matchesNodesByAddress: 'yes' },
  lower: (resource, objects) => readPolicies({ resource, objects }),
  findEnforced,
  printRules: (rule, policy) => printRules(rule, isGlobal(policy)),
  validate: validateCalico,
};

export const printer: PolicyPrinter = {
  id: 'calico',
  title: 'Calico policies',
  noun: 'a policy of open-source Calico',
  summary: 'Admits the API server by its Service, and hosts by their addresses.',
  plugin: 'calico',
  types: listTypes('NetworkPolicy'),
  // A Service stands for where the API server listens, and not for where its calls come from.
  namesParty: (party, direction) => party === 'api-server' && direction === 'egress',
  spellName,
  // With the order of a NetworkPolicy, the same denials decide before and after the new policy.
  print: (spec) => printInOrder(spec, DEFAULT_ORDER),
};
