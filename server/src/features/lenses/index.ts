import { visibleSpan } from '../../manifests/source-file';
import type { Subject } from '../../model/model';
import type { View } from '../view';
import type { Lens } from './lens';
import { jobLenses, policyLenses, webhookLenses } from './providers';

const PROVIDERS: readonly ((subject: Subject, view: View) => Lens[])[] = [policyLenses, jobLenses, webhookLenses];

export function lensesIn(view: View): Lens[] {
  const { subjects, file } = view;
  return subjects.flatMap((subject) =>
    PROVIDERS.flatMap((provider) => provider(subject, view)).map((lens) =>
      // A patch in another file may have written the place.
      visibleSpan(lens.at).file.path === file.path ? lens : { ...lens, at: subject.resource.root.span },
    ),
  );
}
