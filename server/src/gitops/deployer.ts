import type { Resource } from '../manifests/resource';
import type { Inputs } from '../rendering/inputs';
import type { Steps } from '../util/steps';

/** Stands, as a cluster's name, for every cluster that the controller deploys to, including its own. */
export const EVERY_CLUSTER = '*';

/** An object that another one names. */
export interface Reference {
  /** The type, as `getType` gives it. */
  readonly type: string;
  readonly namespace: string;
  readonly name: string;
}

/** What an entry point is built with. */
export interface DeployContext {
  readonly inputs: Inputs;
  /** Finds an object that `references` lists, in the cluster that holds the entry point. */
  readonly find: (reference: Reference) => Resource | undefined;
  /** The namespace of an object that is given none at all. */
  readonly defaultNamespace: string;
}

/**
 * What a GitOps controller does with one kind of entry point. What it deploys may hold more entry points, which are
 * followed in turn.
 */
export interface Deployer {
  /** The kind as messages name it, such as `Flux Kustomization`. */
  readonly name: string;
  /**
   * The entry point deploys folders of a repository, and so says which manifests a cluster holds and which it does not.
   */
  readonly deploysFolders: boolean;
  /**
   * Builds the objects that an entry point deploys. To leave out only a part, build that part through `inputs.run`.
   * @throws BuildError
   */
  readonly deploy: (entry: Resource, context: DeployContext) => Steps<readonly Resource[]>;
  /** The objects that the entry point, or an object found for it, refers to. Deploying waits for what may hold them. */
  readonly references?: (resource: Resource) => Reference[];
  /** The name of the cluster that an entry point deploys to. Undefined for the cluster that holds the entry point. */
  readonly cluster?: (entry: Resource) => string | undefined;
  /** The entry point only writes other entry points. Any that could not be generated may be meant for any cluster. */
  readonly isGenerator?: boolean;
  /**
   * Whether an entry point deploys the controller itself, and so is expected to bring the entry points that led to it.
   */
  readonly deploysController?: (entry: Resource) => boolean;
  /** The namespace of an entry point's pods, if it is stated. What cannot be read is then missing only there. */
  readonly namespace?: (entry: Resource) => string | undefined;
  /**
   * Whether an entry point's path seems to hold its own file. It is then followed before the entry points beside it.
   */
  readonly mayDeployItself?: (entry: Resource) => boolean;
  /** Whether an entry point is the first object of a cluster, from which the controller takes everything else. */
  readonly isBootstrap?: (entry: Resource) => boolean;
}
