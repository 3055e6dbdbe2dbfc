import { toVisibleSpan } from '../../manifests/source-file';
import type { Subject } from '../../model/model';
import type { FileView } from '../view';
import type { Lens } from './lens';
import { listJobLenses, listPolicyLenses, listWebhookLenses } from './providers';

const PROVIDERS: readonly ((subject: Subject, view: FileView) => Lens[])[] = [
  listPolicyLenses,
  listJobLenses,
  listWebhookLenses,
];

export function listLensesIn(view: FileView): Lens[] {
  const { subjects, file } = view;
  return subjects.flatMap((subject) =>
    PROVIDERS.flatMap((provider) => provider(subject, view)).map((lens) =>
      // A patch in another file may have written the place.
      toVisibleSpan(lens.at).file.path === file.path ? lens : { ...lens, at: subject.resource.root.span },
    ),
  );
}
