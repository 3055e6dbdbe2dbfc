import { posix } from 'node:path';
import { buildConfigJsonSchema } from '../../config/json-schema';
import { isRuleId, RULE_SUMMARIES } from '../../config/rule-ids';
import { CONFIG_FILE } from '../../config/schema';
import { getText } from '../../manifests/documents';
import { findForms } from '../../manifests/schema';
import { findOutlineAt } from '../completion/outline';
import { md, type Markdown } from '../markdown';
import type { CursorPlace } from '../view';

/** The help for a key of `.jobnet.yaml`. */
export function explainSetting({ file, offset }: CursorPlace): Markdown | undefined {
  const outline = posix.basename(file.path) === CONFIG_FILE ? findOutlineAt(file, offset) : undefined;
  if (!outline?.hasColon) return undefined;
  const key = getText(outline.word);
  const [form] = findForms(buildConfigJsonSchema(), [...outline.path, key]);
  const help = form && (isRuleId(key) ? RULE_SUMMARIES[key] : form.description);
  return help === undefined ? undefined : md`${help}`;
}
