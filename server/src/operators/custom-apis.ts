import { validateCustom } from '../kubernetes/validation';
import { doubtVersion } from '../kubernetes/validation/versions';
import { typeOf, type Resource } from '../manifests/resource';
import type { Prediction } from '../model/model';
import type { Api, System } from './system';

/** Applies what the systems declare about their resources under `apis`. */
export class CustomApis {
  private readonly apis: ReadonlyMap<string, Api>;

  constructor(systems: readonly System[]) {
    this.apis = new Map(systems.flatMap(({ apis = {} }) => Object.entries(apis)));
  }

  /** The API server drops the namespace of a cluster-scoped object. */
  inScope(resource: Resource): Resource {
    const isMisplaced = resource.namespace !== '' && this.apiOf(resource)?.isClusterScoped;
    return isMisplaced ? { ...resource, namespace: '' } : resource;
  }

  addProblems(resource: Resource, prediction: Prediction): Prediction {
    const api = this.apiOf(resource);
    const problems = api ? validateCustom(resource, api) : [];
    if (problems.length === 0) return prediction;
    const { objections = [], doubts = [], pods } = prediction;
    const doubt = pods && api?.versions && doubtVersion(resource, api.versions);
    return { ...prediction, objections: [...problems, ...objections], doubts: doubt ? [doubt, ...doubts] : doubts };
  }

  private apiOf(resource: Resource): Api | undefined {
    return this.apis.get(typeOf(resource)) ?? this.apis.get(resource.group);
  }
}
