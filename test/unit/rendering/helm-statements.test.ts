import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EACH } from '../../../server/src/rendering/helm/expressions';
import { listValueUsesIn, parseStatements } from '../../../server/src/rendering/helm/statements';

const describeUses = (text: string) =>
  listValueUsesIn(parseStatements(text)).map(
    ({ kind, path }) => `${kind} ${path.map((step) => (step === EACH ? '*' : step)).join('.')}`,
  );

test.for([
  ['{{ index .Values "a-b" 0 | quote }}', ['copy a-b.0']],
  ['{{ default .Values.a (.Values.b).c }}', ['other a', 'copy b.c']],
  ['{{ with .Values.a }}{{ .b }}{{ else }}{{ .b }}{{ end }}{{ .b }}', ['truth a', 'copy a.b']],
  ['{{ range $i, $p := $.Values.a }}{{ $p.b }}{{ $i }}{{ end }}', ['keys a', 'copy a.*.b']],
  ['{{ if and .Values.a (gt .Values.b 1) }}{{ else if not .Values.c }}{{ end }}', ['truth a', 'other b', 'truth c']],
  ['{{ with or .Values.a .Values.b }}{{ . }}{{ end }}', ['other a', 'other b']],
  ['{{ $x := .Values.a }}{{ if true }}{{ $x = 1 }}{{ end }}{{ $x }}', ['other a']],
  ['{{ include "x" (dict "v" .context.Values.a) }}{{/* .Values.b */}}', ['other a']],
] as const)('%s', ([text, uses]) => {
  expect(describeUses(text)).toEqual(uses);
});

test('half-typed code never throws', () => {
  const pieces = fc.constantFrom(
    ...'{{ }} {{- ( ) | " ` $x := = . .Values.a if else with range define end /* ,'.split(' '),
  );
  fc.assert(fc.property(fc.array(pieces, { maxLength: 40 }), (parts) => void describeUses(parts.join(' '))));
  expect(describeUses(`{{ ${'('.repeat(50_000)} .Values.a }}${'{{ if 1 }}'.repeat(5000)}`)).toEqual(['other a']);
});
