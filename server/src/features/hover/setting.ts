import { buildConfigJsonSchema } from '../../config/json-schema';
import { isConfigFile } from '../../config/schema';
import { getText } from '../../manifests/documents';
import { findForms } from '../../manifests/schema';
import { findOutlineAt } from '../completion/outline';
import { md, type Markdown } from '../markdown';
import type { CursorPlace } from '../view';

/** The help for a key of `.jobnet.yaml`. */
export function explainSetting({ file, offset }: CursorPlace): Markdown | undefined {
  const outline = isConfigFile(file.path) ? findOutlineAt(file, offset) : undefined;
  if (!outline?.hasColon) return undefined;
  const [form] = findForms(buildConfigJsonSchema(), [...outline.path, getText(outline.word)]);
  return form?.description === undefined ? undefined : md`${form.description}`;
}
