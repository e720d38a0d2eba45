"""The Filament back end: physically based materials, shadows and ambient occlusion, on Vulkan."""
