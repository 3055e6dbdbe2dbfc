import type { Dialect } from '../../dialect';
import { HOST_TYPES, SET_TYPES } from './addresses';
import { typesOf } from './kinds';
import { TIER_TYPES } from './order';
import { readPolicies } from './read';
import { storage, syntax } from './syntax';
import { validate } from './validate';

/** Calico only logs what these would do. */
const STAGED_TYPES = ['StagedNetworkPolicy', 'StagedGlobalNetworkPolicy', 'StagedKubernetesNetworkPolicy'].flatMap(
  typesOf,
);

export const calico: Dialect = {
  kinds: ['NetworkPolicy', 'GlobalNetworkPolicy'].flatMap(typesOf).map((type) => ({ type, noun: 'Calico policy' })),
  relatedTypes: [...TIER_TYPES, ...SET_TYPES, ...HOST_TYPES, ...STAGED_TYPES],
  syntax,
  storage: { ...storage, inertTypes: STAGED_TYPES },
  plugin: { id: 'calico', matchesPodsByAddress: 'yes', matchesNodesByAddress: 'yes' },
  lower: (resource, objects) => readPolicies({ resource, objects }),
  validate,
};
