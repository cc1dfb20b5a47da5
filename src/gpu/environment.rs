//! Keeps drivers from printing errors that are none.

/// With one of these set, Mesa's layer that selects a device has work to do, or can do it in silence.
const KEEPS_LAYER: [&str; 4] = [
    "XDG_RUNTIME_DIR",
    "DRI_PRIME",
    "MESA_VK_DEVICE_SELECT",
    "NODEVICE_SELECT",
];

/// Turns off the Vulkan layer by which Mesa asks a desktop for its default GPU, where there is no desktop to ask. On a
/// server it prints errors about `XDG_RUNTIME_DIR` whenever adapters are listed, and heatbath chooses among them itself.
///
/// # Safety
///
/// It sets an environment variable, so no other thread may be reading the environment.
pub unsafe fn quieten_drivers() {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux") && !KEEPS_LAYER.iter().any(is_set) {
        // SAFETY: the caller rules out other threads that read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
