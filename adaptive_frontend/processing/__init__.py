"""Sound in, sound out: the processor, and the rules and stages that users write for it."""
