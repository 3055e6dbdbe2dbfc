import { analyse } from './workspace';

/** The doubts that the adapters hand on for some objects. */
export function doubtsIn(...objects: object[]) {
  const [environment] = analyse(objects).workspace.listEnvironments();
  return environment.listSubjects().flatMap(({ prediction }) => prediction.doubts ?? []);
}
