/** The models that inference servers fetch from Hugging Face as they start. */
import type { Field } from '../../manifests/field';
import { listVariables, readCommandLine } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import type { Transfer } from './transfers';

interface CommandWord {
  readonly text: string;
  readonly field: Field;
}

const SERVER = /vllm|sglang|text-(generation|embeddings)-inference/;
/** Stock images, which hold no model. An image of a team's own may. */
const STOCK_IMAGE = /(^|\/)(vllm\/vllm-[\w-]+|lmsysorg\/sglang|huggingface\/text-[\w-]+|rayproject\/ray[\w-]*)([:@]|$)/;
const MODEL_FLAG = /^--model(-path|-id)?$/;
const TOKENIZER_FLAG = /^--tokenizer(-path)?$/;
const HUB_NAME = /^\w[\w.-]*\/[\w.-]+$/;
/** A model with no organisation, as the oldest are (`gpt2`). Such a name may also be a folder of the image. */
const BARE_NAME = /^(?!.*\.(gguf|safetensors|bin|pt|ya?ml|json|py|sh)$)\w[\w.-]*$/;
const VLLM_IMAGE = /(^|\/)vllm\/vllm-/;
const VARIABLE = /^\$[({]?(\w+)[)}]?$/;
const LASTING_VOLUMES = ['persistentVolumeClaim', 'hostPath', 'nfs', 'csi', 'image'];

export function listModelTransfers(group: PodGroup, container: Field, objects: Objects): Transfer[] {
  const fields = readCommandLine(container);
  const isServer = (field: Field): boolean => SERVER.test(field.text() ?? '');
  if (!isServer(container.get('image')) && !fields.some(isServer)) return [];
  const variables = listVariables(container, group.resource, objects);
  const valueOf = (name: string): Field | undefined => variables.find((each) => each.name === name)?.value;
  const words = fields.flatMap(splitWords);
  const textBefore = (at: number): string => words[at - 1]?.text ?? '';
  // The entrypoint of vLLM's image is `vllm serve`.
  const serve = words.findIndex(({ text }, at) => text === 'serve' && SERVER.test(textBefore(at)));
  const takesModel = serve !== -1 || !container.get('command').exists;
  const operand = words.find(({ text }, at) => at > serve && !text.startsWith('-') && !textBefore(at).startsWith('-'));
  // Anywhere but in the first place, a word with no slash is more likely a command than a model.
  const isFirst =
    operand === words[serve + 1] && (serve !== -1 || VLLM_IMAGE.test(container.get('image').text() ?? ''));
  const isModel = takesModel && (isFirst || !BARE_NAME.test(operand?.text ?? ''));
  const flagged = (flag: RegExp): CommandWord | undefined => words.findLast((_, at) => flag.test(textBefore(at)));
  // The servers of Hugging Face also read their flags from variables.
  const model = flagged(MODEL_FLAG) ?? (isModel ? operand : undefined) ?? splitWords(valueOf('MODEL_ID'))[0];
  return [model, flagged(TOKENIZER_FLAG)].flatMap((word) => {
    if (!word) return [];
    const variable = VARIABLE.exec(word.text)?.[1];
    return listHubTransfers(variable === undefined ? word.text : (valueOf(variable)?.text() ?? ''), word.field, group);
  });
}

function splitWords(field: Field | undefined): CommandWord[] {
  const texts = field?.text()?.match(/--[\w-]+(?==)|[^\s"';=\\]+/g) ?? [];
  return field ? texts.map((text) => ({ text, field })) : [];
}

/** The download of a model, unless its name is a path or a URL. It is only inferred if a cache may hold the model. */
export function listHubTransfers(name: string, field: Field, group: PodGroup): Transfer[] {
  const isBare = BARE_NAME.test(name);
  return isBare || HUB_NAME.test(name)
    ? [{ source: `hf://${name}`, field, isInferred: isBare || mayHoldCache(group) }]
    : [];
}

function mayHoldCache({ template, containers, resource }: PodGroup): boolean {
  const volumes = template.get('spec', 'volumes');
  return (
    !containers.some((container) => STOCK_IMAGE.test(container.get('image').text() ?? '')) ||
    volumes.unknown !== undefined ||
    volumes.items().some((volume) => LASTING_VOLUMES.some((kind) => volume.get(kind).exists)) ||
    template.get('spec', 'initContainers').exists ||
    resource.root.get('spec', 'volumeClaimTemplates').exists
  );
}
