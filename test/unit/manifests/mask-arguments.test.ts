import { expect, test } from 'vitest';
import { maskArguments } from '../../../server/src/manifests/secrets/mask-text';
import { getShownLines } from '../../../server/src/manifests/secrets/shown-text';
import { analyse } from '../../support/workspace';

/** What stands between « and » is to be hidden. */
test.each([
  'curl -u bob:«hunter2» https://github.com/a',
  'curl -H "Authorization: Bearer «abc»" -H "PRIVATE-TOKEN: «abc»" https://gitlab.com/a',
  'HF_TOKEN=«hf_a» vllm serve a/b --api-key «abc» --hf-token=«hf_a»',
  'args: ["--model", "a/b", "--api-key", "«abc»"]',
  'hf download a/b --token $HF_TOKEN --tokenizer a/b --max-tokens 5',
  'args:\n  - --api-key\n  - «two words»\n  - --port\n  - "80"',
  '- "--hf-token" # ours\r\n# rotated\r\n- "«abc»"\r\n- a/b',
  '[\n  "--password",\n  "«abc»",\n  "-u",\n  "bob:«abc»"\n]',
  'vllm serve --api-key \\\n  «abc» a/b',
  '- --api-key\n- $(KEY)\n- --use-auth-token\n- --port',
  '  - --use-auth-token\n- name: sidecar',
  'python -u train.py --use-auth-token --port 80',
])('%s', (marked) => {
  const hidden = marked.replace(/«(.*?)»/g, (_, secret: string) => '*'.repeat(secret.length));
  expect(maskArguments(marked.replace(/[«»]/g, ''))).toBe(hidden);
});

test('a line that is quoted without its flag is hidden too', () => {
  const text = `apiVersion: v1
kind: Pod
metadata: {name: llm}
spec:
  containers:
    - args:
        - --api-key
        - hunter2
        - a/b
`;
  const [pod] = analyse({ 'pod.yaml': text }).model.listAllPods();
  const lines = pod!.containers[0]!.get('args')
    .items()
    .map(({ span }) => getShownLines(span).trim());
  expect(lines).toEqual(['- --api-key', '- *******', '- a/b']);
});
