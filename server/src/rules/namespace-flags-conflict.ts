import type { Rule } from '../checking/rule';
import { removeField, type Fix } from '../manifests/edits/edit';
import type { NamespaceFlag } from '../model/admission/webhooks';
import { formatList } from '../util/words';

const SEVERITY = { rejected: 'error', doubtful: 'info', ignored: 'info' } as const;

export const namespaceFlagsConflict: Rule = {
  id: 'namespace-flags-conflict',
  concerns: 'namespaceFlags',
  *check({ prediction }) {
    const flags = prediction.namespaceFlags ?? [];
    const [first, second] = flags.filter(({ namespaces }) => namespaces.length > 0);
    if (first && second) {
      const explanations = flags.flatMap(({ trouble }) => trouble?.explanation ?? []);
      yield {
        severity: 'error',
        message: [
          `${formatList([first.name, second.name])} are both set, so the server exits at start-up.`,
          ...explanations,
        ].join(' '),
        at: second.words[0].span,
        related: [{ at: first.words[0].span, message: `${first.name} is set here.` }],
        fixes: () =>
          first.trouble?.kind === 'rejected'
            ? [suggestKeeping(second, first)]
            : [suggestKeeping(first, second), suggestKeeping(second, first)],
      };
      return;
    }
    for (const flag of flags) {
      if (!flag.trouble) continue;
      const { kind, explanation } = flag.trouble;
      yield {
        severity: SEVERITY[kind],
        message: explanation,
        at: flag.words[0].span,
        about: flag.name,
        fixes: () => (kind === 'doubtful' ? [] : [suggestRemoval(flag)]),
      };
    }
  },
};

function suggestRemoval({ name, words }: NamespaceFlag): Fix {
  return { title: `Remove ${name}`, edits: words.map(removeField) };
}

function suggestKeeping(kept: NamespaceFlag, dropped: NamespaceFlag): Fix {
  return { ...suggestRemoval(dropped), title: `Keep only ${kept.name}` };
}
